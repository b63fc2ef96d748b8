"""Small made-up question files, in each layout that CueLens reads."""

import json

TABLE = """id,video,task,question,option_a,option_b,answer,answer_text,start,end,note
007,a.mp4,Hands,"Which hand, first?",left,right,A,left,0:01.50,0:04.00,None
q2,b.mp4,Hands,"Which foot?",left,right,B,right,,,"two
lines"
q3,c.mp4,Count,How many?,1,2,B,2,,,
"""
# Each question's video, text and right option. The functions below make one format's row of these.
ROWS = [("a", "Which hand?", 0), ("b", "Which foot?", 1), ("c", "Which eye?", 1)]


def lines(row):
    return "".join(json.dumps(row(*values)) + "\n" for values in ROWS)


def with_choices(choices, answers):
    return lines(
        lambda video, text, answer: {
            "id": video,
            "video": f"{video}.mp4",
            "question": text,
            "choices": choices,
            "answer": answers[answer],
        }
    )


def social(video, text, answer):
    row = {"qid": "q", "q": text, "vid_name": video, "ts": "0.00-60.019000", "ans_corr": ["left", "right"][answer]}
    return row | {
        "answer_idx": answer,
        "idx_types": ["corr", "rewrite"][:: 1 - 2 * answer],
        "a0": "left",
        "a1": "right",
    }


def soma(video, text, answer):
    row = {"task": "Hand Use", "axis": "Body Configuration", "clip": f"{video}.mp4", "question": text}
    return row | {"options": {"A": "left", "B": "right"}, "answer_letter": "AB"[answer]}


def human(video, text, answer):
    choices = "Pick one.\n\nOption A: {left}\n\nOption B: {right}"
    return {"Question_id": video, "Question": text, "choices": choices, "Answer": "AB"[answer], "Video": f"{video}.mp4"}


def prompt(words):
    return (
        f"A video in which the speaker says: {words} Based on the text, what is the emotion?\n"
        "The candidate labels for emotion are: [joy, anger]. Give one."
    )


def swift(video, words, answer):
    return {
        "query": prompt(words),
        "response": f"emotion: {['joy', 'anger'][answer]}",
        "videos": [f"/x/MELD_{video}.mp4"],
    }


def turns(video, words, answer):
    talk = [{"from": "human", "value": words}, {"from": "gpt", "value": ["joy", "anger"][answer]}]
    return {"id": ord(video), "video": f"MELD_{video}.mp4", "conversations": talk}


CHOICES = {
    "q.csv": TABLE,
    "excel.csv": "\ufeffMy questions\r\n" + TABLE.replace(",", ";").replace("\n", "\r\n"),
    "wide.csv": TABLE.encode("utf-16"),
    "unquoted.tsv": 'id\tquestion\tA\tB\tanswer\n1\tWho?\tx\ty\tA\n2\tWhy?\tx\ty\tB\n3\t"Hi" or not?\tx\ty\tB\n',
    "pandas.csv": ",id,question,options,answer\n" + "".join(f"{n},q{n},Who {n}?,\"['x', 'y']\",y\n" for n in range(3)),
    "bars.csv": "video,question,choices,answer\n" + "".join(f"{n}.mp4,Who?,A. x | B. y,(B)\n" for n in range(3)),
    "restart.csv": "id,task,question,A,B,answer\n1,T,Who?,x,y,A\n1,U,Why?,x,y,B\n2,U,How?,x,y,B\n",
    "texts.jsonl": with_choices(["left", "right"], ["left", "right"]),
    "both.jsonl": with_choices(["(A) left", "(B) right"], ["(A) left", "(B) right"]),
    "numbers.jsonl": with_choices({"a": 1, "b": 2}, [1, 2]),
    "qa_val.json": lines(social),
    "tasks.json": json.dumps({"axes": [{"name": "Body"}], "tasks": [soma(*values) for values in ROWS]}, indent=2)
    + "\n",
    "Human_Count.jsonl": lines(human),
}
MELD = (
    "Sr No.,Utterance,Speaker,Emotion,Dialogue_ID,Utterance_ID\n1,Hi.,A,joy,0,0\n2,Go.,B,anger,0,1\n3,No.,A,joy,0,2\n"
)
LABELS = {
    "test.jsonl": lines(swift),
    "test_emotion.json": json.dumps([turns(*values) for values in ROWS], indent=4) + "\n",
    "MELD/test.tsv": "id\tutterance\temotion\n1_1\tHi.\tJoy\n1_2\tGo.\tAnger\n1_3\tNo.\tJoy\n",
    "test_sent_emo.csv": MELD,
}
MIME = """file,question,question type,timestamp,answer_1,answer_2
0001.mp4,What is held?,Grounding the Imagined,"[4.0, 11.5]",A cup.,Mug
0001.mp4,Is he kind?,Social Judgment,,No,No
0002.webm,What comes next?,Temporal Reasoning,"[1, 2]",A bow,
"""
ANSWERED = "id,question,A,B,answer,response,level\nq1,Who?,x,y,A,B,3\nq2,Why?,x,y,B,B,4\n"
