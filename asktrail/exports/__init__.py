"""Takes an answer's whole results away as a CSV or an Excel file."""
