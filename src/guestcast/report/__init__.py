"""Charts, the HTML report and the workbook."""
