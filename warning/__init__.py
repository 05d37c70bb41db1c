"""The application: settings, commands, and the flow from pollers to people."""
