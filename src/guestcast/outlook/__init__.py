"""What makes a forecast publishable: years, overrides, scenarios and the reasons for change."""
