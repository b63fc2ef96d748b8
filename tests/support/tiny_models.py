"""Models of other families, tiny and untrained, to show that Ask is not tied to one. Run as a program."""

import json
import sys
from pathlib import Path

import peft
import transformers as tf

TEXT = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
OWN_CODE = """
from pathlib import Path
from transformers import LlamaConfig, LlamaForCausalLM
Path({mark!r}).touch()
class OwnConfig(LlamaConfig):
    model_type = "own"
class OwnModel(LlamaForCausalLM):
    config_class = OwnConfig
"""


def template(**marks):
    cases = "".join(f"{{% if part['type'] == '{kind}' %}}{mark}{{% endif %}}" for kind, mark in marks.items())
    turn = "{% for part in turn['content'] %}" + cases + "{{ part['text'] }}{% endfor %}"
    return "{% for turn in messages %}" + turn + "{% endfor %}"


def llava(tokenizer):
    vision = tf.CLIPVisionConfig(**TEXT, image_size=28, patch_size=14)
    text = tf.LlamaConfig(**TEXT, vocab_size=len(tokenizer), initializer_range=0.2)
    image_id = tokenizer.convert_tokens_to_ids("<image>")
    config = tf.LlavaConfig(vision_config=vision, text_config=text, image_token_index=image_id, vision_feature_layer=-1)
    pictures = tf.CLIPImageProcessor(size={"shortest_edge": 28}, crop_size=28)
    options = {"patch_size": 14, "num_additional_image_tokens": 1, "vision_feature_select_strategy": "default"}
    processor = tf.LlavaProcessor(pictures, tokenizer, chat_template=template(image="<image>"), **options)
    return tf.LlavaForConditionalGeneration(config), processor


def qwen(tokenizer):
    tokenizer.add_tokens(["<|vision_start|>", "<|video_pad|>"], special_tokens=True)
    rope = {"rope_type": "default", "mrope_section": [2, 3, 3]}
    config = tf.Qwen2VLConfig(
        text_config=TEXT | {"vocab_size": len(tokenizer), "num_key_value_heads": 2, "rope_parameters": rope},
        vision_config={"depth": 1, "embed_dim": 32, "hidden_size": 32, "num_heads": 2},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        video_token_id=tokenizer.convert_tokens_to_ids("<|video_pad|>"),
        vision_start_token_id=tokenizer.convert_tokens_to_ids("<|vision_start|>"),
    )
    tokenizer.video_token, tokenizer.video_token_id = "<|video_pad|>", config.video_token_id
    chat = template(image="<|vision_start|><image>", video="<|vision_start|><|video_pad|>")
    pictures, videos = tf.Qwen2VLImageProcessor(), tf.Qwen2VLVideoProcessor()
    return tf.Qwen2VLForConditionalGeneration(config), tf.Qwen2VLProcessor(
        pictures, tokenizer, videos, chat_template=chat
    )


def hearing(tokenizer):
    marks = ["<|audio_bos|>", "<|AUDIO|>", "<|audio_eos|>"]
    tokenizer.add_tokens(marks, special_tokens=True)
    config = tf.Qwen2AudioConfig(
        audio_config={"d_model": 32, "encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 32},
        text_config=TEXT | {"vocab_size": len(tokenizer), "num_key_value_heads": 2},
        audio_token_index=tokenizer.convert_tokens_to_ids(marks[1]),
    )
    sounds = tf.WhisperFeatureExtractor(feature_size=128)
    processor = tf.Qwen2AudioProcessor(sounds, tokenizer, chat_template=template(audio="".join(marks)))
    return tf.Qwen2AudioForConditionalGeneration(config), processor


def text(tokenizer):
    tokenizer.chat_template = "{{ messages[0]['content'] }}{% if enable_thinking %}<think>{% endif %}"
    return tf.LlamaForCausalLM(tf.LlamaConfig(**TEXT, vocab_size=len(tokenizer))), tokenizer


def write_all(folder, source):
    tf.set_seed(0)
    for name, family in {"llava": llava, "qwen": qwen, "hearing": hearing, "text": text, "own": text}.items():
        for part in family(tf.AutoTokenizer.from_pretrained(source)):
            part.save_pretrained(folder / name)
    lora = peft.LoraConfig(target_modules=["v_proj", "o_proj"], init_lora_weights=False, lora_alpha=200)
    peft.get_peft_model(tf.AutoModelForCausalLM.from_pretrained(folder / "text"), lora).save_pretrained(folder / "lora")
    config = json.loads((folder / "own/config.json").read_text())
    auto_map = {"AutoConfig": "own.OwnConfig", "AutoModelForCausalLM": "own.OwnModel"}
    (folder / "own/config.json").write_text(json.dumps(config | {"model_type": "own", "auto_map": auto_map}))
    (folder / "own/own.py").write_text(OWN_CODE.format(mark=str(folder / "own code ran")))


if __name__ == "__main__":
    write_all(Path(sys.argv[1]), sys.argv[2])
