"""The days on which a pipeline runs, and the days that are expected to be unusual."""

import re
from datetime import date
from typing import Self

from reportgen.config.values import Settings, Written
from reportgen.words import listed, nearest, quoted

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WHOLE_SCHEDULES = ("daily", "hourly", "weekdays", "business_days", "monthly")


class RunDays(str, Written):
    pattern = r"([A-Za-z][A-Za-z_ ,-]*)"
    expected = f"{', '.join(_WHOLE_SCHEDULES)}, or days of the week such as [mon, thu]"

    @classmethod
    def of(cls, *parts: str) -> Self:
        text = parts[0].lower()
        if (whole := re.sub(r"[ -]", "_", text)) in _WHOLE_SCHEDULES:
            return cls(whole)
        names = []
        for word in re.findall(r"[^ ,]+", text):
            names += [name for name in WEEKDAYS if len(word) > 2 and f"{name}s".startswith(word)] or [""]
        if not all(names):
            raise ValueError(f"expected {cls.expected}, not {quoted(parts[0])}")
        return cls(" ".join(names))


class DayOfMonth(str, Written):
    pattern = r"(0?[1-9]|[12]\d|3[01]|last|(?:first|last)[_ ]business[_ ]day)"
    expected = "a day of the month from 1 to 31, last, first_business_day or last_business_day"

    @classmethod
    def of(cls, *parts: str) -> Self:
        return cls(parts[0].replace(" ", "_"))


class Timetable(Settings, frozen=True):
    """daily, hourly, weekdays, business_days, monthly (the 1st), days such as [mon, thu], or {monthly: DAY}."""

    shorthand = "days"

    days: tuple[RunDays, ...] = ()
    monthly: DayOfMonth | None = None

    def __post_init__(self) -> None:
        if bool(self.days) == bool(self.monthly):
            raise ValueError(f"expected either {RunDays.expected}, or {{monthly: DAY}}")
        if len(self.days) > 1 and (whole := [word for word in self.days if word in _WHOLE_SCHEDULES]):
            raise ValueError(f"{listed(whole)} cannot be listed with other days")

    def __str__(self) -> str:
        return "monthly" if self.monthly else " ".join(self.days)


DAILY = Timetable(days=(RunDays("daily"),))


class Holiday(str, Written):
    pattern = r"(\d{4}[-/.]\d\d?[-/.]\d\d?|[A-Za-z]{2,}(?:-[\w -]+)?)"
    expected = "a country such as US or GB-SCT, a date such as 2026-12-24, or none"

    @classmethod
    def of(cls, *parts: str) -> Self:
        text = parts[0]
        if text.lower() in ("none", "off", "false"):
            return cls("")
        if text[0].isdigit():
            try:
                return cls(date(*map(int, re.split(r"\D", text))))
            except ValueError:
                raise ValueError(f"there is no date {quoted(text)}") from None
        import holidays

        country, _, region = text.partition("-")
        known = holidays.registry.EntityLoader.get_country_codes, holidays.registry.EntityLoader.get_financial_codes
        codes = [code for codes_of in known for code in codes_of()]
        if country.upper() not in codes:
            raise ValueError(f"unknown country {quoted(country)}; give its ISO code, such as US or DE")
        regions = {name.upper(): name for name in holidays.country_holidays(country.upper()).subdivisions}
        if region and region.upper() not in regions:
            raise ValueError(f"{country} has no region {quoted(region)}{nearest(region, regions.values())}")
        return cls(country.upper() + (f"-{regions[region.upper()]}" if region else ""))
