"""Numbers and dates written as text: which readings fit a whole column, and the SQL for each."""
