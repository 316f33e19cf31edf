"""fairc: a compiler and verifier for the fairness of classifiers."""
