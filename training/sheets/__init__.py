"""`pour --table`: a spreadsheet of wines comes back with a faithful note in each row."""
