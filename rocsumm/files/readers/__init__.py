"""A reader for each file format, which turns a file into `Record`s.

Call `dispatch.open_records`, which chooses the reader. To add a format, write a function that
yields records, and call it from `dispatch`.
"""
