"""The months' names in the languages that spreadsheets commonly write."""

import unicodedata
from functools import lru_cache

# Not the calendar module's names, which follow the process's locale. Accents are left out, and
# a slash separates the forms of one month.
_NAMES = (
    "january february march april may june july august september october november december",
    "januar/janner februar marz/mrz/maerz april mai juni juli august september oktober november "
    "dezember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart/mrt april mei juni juli augustus september oktober november december",
    "januari februari marts april maj juni juli augusti september oktober november desember",
    "styczen/stycznia luty/lutego marzec/marca kwiecien/kwietnia maja czerwiec/czerwca "
    "lipiec/lipca sierpien/sierpnia wrzesien/wrzesnia pazdziernika listopada grudzien/grudnia",
    "январь/января февраль/февраля марта апрель/апреля маи/мая июнь/июня июль/июля августа "
    "сентябрь/сентября октябрь/октября ноябрь/ноября декабрь/декабря",
)


@lru_cache(maxsize=1000)
def month_number(word: str) -> int:
    """1 to 12 for a month's name or its first three or more letters, in lower case; else 0."""
    letters = unicodedata.normalize("NFD", word)
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    numbers = {
        number
        for language in _NAMES
        for number, forms in enumerate(language.split(), 1)
        if any(name.startswith(plain) for name in forms.split("/"))
    }
    return numbers.pop() if len(numbers) == 1 and len(plain) >= 3 else 0
