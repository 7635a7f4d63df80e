from django import template

from feed.changes.in_force import changes_left_behind

register = template.Library()
register.simple_tag(changes_left_behind)
