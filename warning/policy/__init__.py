"""The policy: a pure function from state, assessments and time to levels and news."""
