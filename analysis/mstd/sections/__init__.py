"""The report's sections on MSTd: measurements in; tables, figures and their numbers out."""
