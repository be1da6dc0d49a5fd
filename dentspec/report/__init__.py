"""A fit for people to read: tables of ratios and variances, the terminal and notebook displays, and `report.html`."""
