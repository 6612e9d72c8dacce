"""Every table that a report writes compiles with pdfLaTeX and booktabs alone."""


def test_tables_compile_and_names_stay_text(results, program, run, tmp_path):
    tables = sorted(results.glob("*/tables/*.tex"))
    assert {"estimates", "comparison", "front", "implied", "shares", "partworths", "importance", "by-class"} <= {
        table.stem for table in tables
    }
    body = "\n\n".join(table.read_text(encoding="utf-8") for table in tables)
    preamble = r"\documentclass{article}\usepackage{booktabs}\pdfpagewidth=200cm\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}\n", encoding="utf-8")

    run(program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper.tex", folder=tmp_path)

    printed = run(program("pdftotext"), "paper.pdf", "-", folder=tmp_path).replace(" ", "")
    for text in ["[a]\\input{x}50%$", "onerror=alert(1)>&amp;", "[U+4E2D]"]:
        assert text in printed
