"""The plan as operated: the timetable with the service changes in force. Plain Python."""
