from django import template

register = template.Library()


@register.filter
def percent(value: object) -> str:
    """Format a percentage with a decimal point in any language, so that it also serves as a CSS or SVG length."""
    return f"{value:.1f}%" if isinstance(value, int | float) else "\N{EN DASH}"
