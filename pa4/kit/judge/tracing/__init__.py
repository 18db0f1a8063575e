"""Finds the line at which wrong code leaves the numbers that right solutions compute.

    recorder   (in runtime/) runs a failed case again, and keeps every value with its line
    pool       holds all that the right solutions compute on the same case
    search     walks back from the wrong result to the first value that is not in the pool
    blame      decides which line caused that value
    wording    explains what it found
    naming     tells whether a known mistake leaves the pool in the same way

A trace is read only after a check has failed, and never changes a point.
"""
