"""Replies in other languages than English, and replies to questions with more options than there are letters."""

import string

import pytest

from cuelens.core.records import Option
from cuelens.core.scoring.extraction import read_reply

HANDS = tuple(map(Option, "ABCDE", ["left hand", "right hand", "both hands", "her foot", "her elbow"]))
# Each line has the option that is meant, or "-" for none, and the reply.
REPLIES = """
C Die Person hebt die Tasse. Die richtige Antwort ist C.
B Die Antwort auf die Frage lautet daher: **B**
A Die korrekte Option ist A weil sie links greift.
B Antwort B ist richtig, Antwort A ist falsch.
B Richtig ist B.
D Ich entscheide mich für Option D.
B Die Antwort ist nicht A, sondern B.
B Die richtige Antwort ist B. Wenn sie links stünde, wäre die Antwort: A.
- Die Antwort ist nicht (A).
- Die falsche Antwort ist A.
- Die Antwort ist A oder B.
- Die Antwort ist Bäume.
- Option A ist nicht richtig.
B La bonne réponse est la B.
C Réponse\u00a0: C
A La réponse est A car elle tend le bras.
B La réponse correcte est l'option « B ».
B C'est la réponse B.
D Je choisis D.
- La réponse est à gauche.
- La réponse : C'était difficile à voir.
- Réponse : A gauche de la table.
- La réponse n'est pas A.
- Elle a levé la tasse, il y a une table.
B La respuesta correcta es la opción B.
C La respuesta es la c).
A Respuesta: A porque usa esa mano.
B La opción correcta es: B) right hand
C La B es incorrecta. La C es la correcta.
B No es A, sino B.
- La respuesta no es A.
- La respuesta incorrecta es B.
- La respuesta es a la derecha.
- La respuesta es A y B.
E La risposta corretta è la E.
B La risposta giusta è l'opzione B, perché usa quella mano.
- Risposta: E la mano resta ferma.
- La risposta è a destra e non si vede.
- La risposta non è B.
B A resposta correta é a letra B.
A A resposta correta é a A.
A A resposta é A porque ela levanta a mão.
D A alternativa correta é a (D).
C A pessoa levanta a caneca. Resposta final: C
- A resposta é a mão de cima.
- Resposta: A pessoa levanta a caneca.
- A resposta não é a B.
B Het juiste antwoord is B.
- Het antwoord is niet B.
C Rätt svar är C.
B Det rigtige svar er B.
D Poprawna odpowiedź to D.
B Prawidłową odpowiedzią jest B.
B Správná odpověď je B.
C Răspunsul corect este C.
B A helyes válasz a B.
B Oikea vastaus on B.
C Doğru cevap C'dir.
B Η σωστή απάντηση είναι η Β.
B Правильный ответ — B.
A Ответ: А.
C Правильним варіантом є С.
B Ответ: В. right hand
- Ответ: В
- Ответ: А человек стоит.
- Неправильный ответ: A.
B 答えはBです。
C 正解は「Ｃ」です。
B 回答：Ｂ
B 人物はカップを持ち上げます。したがって、最も適切な選択肢は（B）です。
D Dが正解です。
B 選択肢Aは間違いです。選択肢Bが正しいです。
B 答えはAではなく、Bです。
B Bです。
C Cを選びます。
B Ｂ
- 正解はAではありません。
- 不正解はAです。
- 答えはAまたはBです。
- Aが正解ではありません。
"""


def test_a_letter_that_is_announced_in_another_language_is_read_and_a_word_is_not():
    cases = [(line[2:], None if line[0] == "-" else line[0]) for line in REPLIES.strip().split("\n")]
    assert [(reply, read) for reply, key in cases if (read := read_reply(reply, HANDS).key) != key] == []


def test_yes_and_no_are_read_in_other_languages():
    options = (Option("Yes", "Yes"), Option("No", "No"))
    for key, replies in {
        "Yes": ["Ja.", "Oui, elle touche le bord.", "Sí", "Die Antwort ist ja.", "はい、当たります。", "Да"],
        "No": ["Nein, daneben.", "Non.", "Não", "Réponse : non", "いいえ。", "答えはいいえです。", "Нет."],
        None: ["Ja und nein.", "Si la pelota cae.", "Non-stop motion.", "Da ist ein Ball."],
    }.items():
        assert [read_reply(reply, options).key for reply in replies] == [key] * len(replies)


@pytest.mark.parametrize("further", [["AA", "AB", "AC", "AI"], ["1", "2", "3", "9"]])
def test_keys_past_z_are_read_with_their_places(further):
    first, second, third, last = further
    texts = [f"move {number}" for number in range(29)] + ["an AI waves"]
    options = tuple(map(Option, [*string.ascii_uppercase, *further], texts))
    for reply, key in {
        second: second,
        f"({third})": third,
        "ANSWER: B": "B",
        f"ANSWER: {second}": second,
        f"It is not {first}. The answer is **{third}**, I think.": third,
        f"{second}. move 27": second,
        f"Die richtige Antwort ist {second}.": second,
        f"{first}. Wrong.\n{second}. This matches.\n{third}. Wrong.": second,
        f"The answer is {first} or {second}.": None,
    }.items():
        reading = read_reply(reply, options)
        assert reading.key == key, reply
        assert key is None or reply[slice(*reading.span)] == key
    assert read_reply("It shows move 2.", options).key == "C"
    assert read_reply("An AI waves.", options).key == last
    assert read_reply(f"The answer is {first} or {second}.", options).reason.endswith(f"{first} and {second}")
