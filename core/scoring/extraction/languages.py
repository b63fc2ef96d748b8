"""The words with which a reply announces its answer in European languages other than English.

Each entry is a pattern's alternatives, in small letters. The rules do not tell which language a reply is in, and use
`WORDS`, which has the words of all. `other_cues.py` builds sentences of them, and has Japanese as well.
"""

from typing import NamedTuple


class LanguageWords(NamedTuple):
    """One language's words. Each field is named for what its words mean."""

    answer: str
    option: str
    right: str  # and best
    wrong: str
    final: str
    is_: str  # and would be
    the: str
    i_choose: str
    not_: str
    but: str  # as in "not A but B"
    or_: str  # and and
    because: str  # only words that are not English too
    if_: str
    therefore: str  # and probably, and others that change nothing
    yes: str
    no: str


# fmt: off
_LANGUAGES = {
    "German": LanguageWords(
        "antwort|lösung", "option|antwortmöglichkeit|möglichkeit|auswahl|wahl|buchstabe",
        r"richtig\w*|korrekt\w*|besten?|(?:zu)?treffend\w*|passend\w*|wahrscheinlichste", r"falsch\w*|inkorrekt\w*",
        r"endgültige|finale|abschließende", "ist|lautet|wäre|sein", "die|der",
        "ich (?:wähle|nehme|tippe auf|entscheide mich für)|(?:wähle|nehme) ich|entscheide ich mich für",
        r"nicht|kein\w*|weder", "sondern", "oder|und", "weil|denn|da", "wenn|falls",
        "also|daher|somit|deshalb|demnach|folglich|wahrscheinlich|vermutlich|eindeutig|hier", "ja", "nein"),
    "French": LanguageWords(
        "r[ée]ponse", "option|choix|lettre|proposition", r"bon(?:ne)?|correcte|juste|meilleure?|exacte|appropriée?",
        "mauvaise?|fausse|faux|incorrecte|erronée?", "finale|définitive", "c'est|est|serait|semble être", "la|le|l'",
        "je (?:choisis|choisirais|dirais|réponds|sélectionne|retiens)|j'opte pour", "pas|n'est|ni", "mais", "ou|et",
        "parce|puisque", "si|s'il", "donc|alors|probablement|clairement|bien|ici", "oui", "non"),
    "Spanish": LanguageWords(
        "respuesta", "opci[oó]n|letra|inciso|alternativa|elección", "correct[ao]|mejor|adecuad[ao]|acertada|apropiada",
        "incorrect[ao]|fals[ao]|errónea|equivocada", "final|definitiva", "es|sería|será", "la|el",
        "elijo|escojo|elegiría|selecciono|me quedo con", "no|ni", "sino", "o|y|u", "porque|ya que|pues", "si",
        "entonces|por (?:lo )?tanto|probablemente|claramente", "s[ií]", "no"),
    "Italian": LanguageWords(
        "risposta", "opzione|scelta|lettera", "corrett[ao]|giust[ao]|esatt[ao]|migliore?|appropriata",
        "sbagliat[ao]|errat[ao]|scorretta", "finale|definitiva", "è|e'|sarebbe", "la|l'", "scelgo|sceglierei|direi",
        "non|né", "ma|bensì", "o|oppure|e", "perché|poiché", "se",
        "quindi|dunque|probabilmente|chiaramente", "sì", "no"),
    "Portuguese": LanguageWords(
        "resposta", "op[çc][ãa]o|alternativa|letra|escolha", "corret[ao]|cert[ao]|melhor|adequada",
        "errad[ao]|incorret[ao]", "final", "é|seria|está", "a|o", "escolho|escolheria", "não", "mas(?: sim)?|e sim",
        "ou|e", "porque|pois", "se", "portanto|então|provavelmente", "sim", "não"),
    "Dutch": LanguageWords(
        "antwoord", "optie|keuze", "juiste?|goede?|correcte|beste", "foute?|onjuiste?|verkeerde?",
        "definitieve?|uiteindelijke", "is|luidt", "het|de", "ik kies(?: voor)?|kies ik(?: voor)?", "niet|geen", "maar",
        "of|en", "omdat", "als|indien", "dus|daarom|waarschijnlijk", "ja", "nee"),
    "Swedish, Danish and Norwegian": LanguageWords(
        "svar(?:et)?", "alternativ(?:et)?|mulighed", r"rätta?|riktige?|rigtige?|korrekt\w*|bästa|bedste",
        "fel(?:aktigt?)?|feil|forkert", "slutliga|slutgiltigt?|endelige?", "är|er", "det", "jag väljer|jeg v[æe]lger",
        "inte|ikke", "utan", "eller|och|og", "eftersom|fordi", "om|hvis",
        "alltså|därför|derfor|altså", "ja", "nej|nei"),
    "Polish": LanguageWords(
        "odpowied(?:ź|zią)", "opcj[aąę]|wariant", r"poprawn\w+|prawidłow\w+|właściw\w+|najlepsz\w+",
        r"błędn\w+|niepoprawn\w+|nieprawidłow\w+", r"ostateczn\w+", "to|jest|brzmi", "", "wybieram", "nie",
        "lecz|tylko|ale", "lub|albo|i", "ponieważ|bo", "jeśli|gdyby", "więc|zatem", "tak", "nie"),
    "Czech and Slovak": LanguageWords(
        "odpov[ěe]ď|odpovědí", "možnost|možnosť|varianta", r"správn\w+|nejlepší", r"špatn\w+|nesprávn\w+", "konečná",
        "je|zní", "", "vybírám|volím", "není", "ale", "nebo|alebo", "protože", "pokud|kdyby", "tedy", "ano|áno", "ne"),
    "Romanian": LanguageWords(
        "r[ăa]spuns(?:ul)?", "op[țţt]iunea|varianta", "corect[ăa]?", r"gre[șşs]it\w*|incorect\w*", "final", "este", "",
        "aleg", "nu", "ci", "sau|și", "deoarece", "dacă", "deci", "da", "nu"),
    "Hungarian": LanguageWords(
        "válasz", "opció|lehetőség", "helyes|legjobb", "helytelen|rossz|hibás", "végső", "az?", r"a\(z\)|az?", "",
        "nem", "hanem", "vagy|és", "mert", "ha", "tehát", "igen", "nem"),
    "Finnish": LanguageWords(
        "vastaus", "vaihtoehto", "oikea|oikein|paras", "väärä|väärin", "lopullinen", "on", "", "valitsen", "ei", "vaan",
        "tai|ja", "koska", "jos", "siis", "kyllä", "ei"),
    "Turkish": LanguageWords(
        "cevap|cevabım?|yanıt", "seçenek|seçeneği|şık", "doğru(?:dur)?", r"yanlış\w*", "nihai", "", "", "",
        r"değil\w*", "", "veya|ve", "çünkü|seçeneğidir|şıkkıdır", "eğer", "", "evet", "hayır"),
    "Greek": LanguageWords(
        "απάντηση", "επιλογή", "σωστή|καλύτερη", "λάθος|λανθασμένη", "τελική", "είναι", "η|το", "επιλέγω", "δεν",
        "αλλά", "ή|και", "επειδή|γιατί", "αν", "λοιπόν", "ναι", "όχι"),
    "Russian and Ukrainian": LanguageWords(
        "ответ(?:ом)?|відповідь|відповіддю", "вар[иі]ант(?:ом)?|буква",
        r"правильн\w+|верн\w+|верен|лучш\w+|подходящ\w+",
        r"неправильн\w+|неверн\w+|неверен|невірн\w+", r"окончательн\w+|итогов\w+|остаточн\w+",
        "это|является|будет|це|є", "",
        "выбираю|выберу|обираю", "не|ни", "а", "или|и|або|чи", "потому|так как|поскольку|тому що", "если|якщо",
        "значит|скорее всего", "да|так", "нет|ні"),
}
# fmt: on

WORDS = LanguageWords(
    *(f"(?:{'|'.join(dict.fromkeys(filter(None, words)))})" for words in zip(*_LANGUAGES.values(), strict=True))
)
# The letters beyond ASCII that European languages have, for a pattern's set of characters.
SMALL_LETTERS = "ß-öø-ÿāăąćčďđēėęěğīįıłńňőřśşšţťūůűźżžșțά-ώа-џ"
