from benchmarks.__main__ import with_table


def test_only_the_named_table_is_rewritten():
    page = "a\n<!-- one -->\nold\n<!-- end -->\nb\n<!-- two -->\nkept\n<!-- end -->\n"
    assert with_table(page, "one", "\\1 new\n\n") == page.replace("old", "\\1 new")
