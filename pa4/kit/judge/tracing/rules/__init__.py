"""The rules of blame. Each takes a search and its symptom, and gives a culprit or None."""
