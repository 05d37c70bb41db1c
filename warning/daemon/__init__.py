"""The long-running process: it schedules the steps, and proves that it is alive."""
