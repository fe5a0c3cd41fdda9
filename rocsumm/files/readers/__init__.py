"""A reader for each file format, which turns a file into `Record`s.

`dispatch.open_records` is the way in, and chooses the reader. To add a format, write a function
that yields records, and call it from `dispatch`.
"""
