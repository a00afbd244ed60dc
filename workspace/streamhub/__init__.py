"""What StreamHub leaves behind: its schedules, settings, approvals and older folder layouts."""
