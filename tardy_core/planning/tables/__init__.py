"""Reads a file of any format as named columns of text: the step from file to cells.

    sources -> delimited, records, workbook -> grid -> table, with layout -> columns
            -> frames (typed columns) ---------------^

`folders` finds the files in a folder. Throughout, `name` is what messages call the source, and
`score` rates a row as the header.
"""
