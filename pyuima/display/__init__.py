"""Text, LaTeX and plots of plain tables, series and expressions. Models and fits hand in what to show."""
