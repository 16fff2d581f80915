"""Rows for an hourly pipeline."""

from datetime import UTC, datetime, timedelta


def hours(end, zone=UTC, skip=(), days=29):
    """Two rows in every real hour before `end`. `skip` holds the starts of UTC times, such as "08-03 22" or "08-03"."""
    end = datetime.fromisoformat(end).replace(tzinfo=zone).astimezone(UTC)
    moments = (end - timedelta(minutes=30 * n - 15) for n in range(48 * days, 0, -1))
    return [{"day": moment.isoformat()} for moment in moments if not f"{moment:%m-%d %H}".startswith(tuple(skip))]
