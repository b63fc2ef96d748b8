"""The real model and processor classes of the families whose inputs or replies need care, tiny and untrained."""

import torch
import transformers as tf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from . import tiny_models
from .tiny_models import TEXT, template

ROPE = {"rope_type": "default", "mrope_section": [2, 3, 3]}
QWEN_TOKENS = {
    "image_token": "<|image_pad|>", "video_token": "<|video_pad|>", "audio_token": "<|AUDIO|>",
    "vision_bos_token": "<|vision_start|>", "vision_eos_token": "<|vision_end|>",
    "audio_bos_token": "<|audio_bos|>", "audio_eos_token": "<|audio_eos|>", "im_end_token": "<|im_end|>",
}  # fmt: skip
QWEN_CHAT = template(
    image="<|vision_start|><|image_pad|><|vision_end|>",
    video="<|vision_start|><|video_pad|><|vision_end|>",
    audio="<|audio_bos|><|AUDIO|><|audio_eos|>",
)
VISION = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 32}
SOUND = {"d_model": 32, "encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 32, "output_dim": 32}


def byte_tokenizer(**special):
    """One token a byte, and the special tokens that are given by their names."""
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    inner = Tokenizer(models.BPE({letter: number for number, letter in enumerate(letters)}, []))
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    return tf.PreTrainedTokenizerFast(
        tokenizer_object=inner, eos_token="<eos>", pad_token="<pad>", extra_special_tokens=special
    )


def _language(tokenizer, **more):
    ends = {"bos_token_id": None, "eos_token_id": None, "pad_token_id": tokenizer.pad_token_id}
    # With two layers and large weights, what a token attends to shows in the probabilities.
    sensitive = {"num_hidden_layers": 2, "initializer_range": 0.2}
    return TEXT | ends | sensitive | {"vocab_size": len(tokenizer), "num_key_value_heads": 2} | more


def _qwen_ids(tokenizer, *more):
    names = {"image": "image", "video": "video", "vision_start": "vision_bos", "vision_end": "vision_eos"}
    names |= {"audio": "audio", "audio_start": "audio_bos"} if more else {}
    return {f"{name}_token_id": getattr(tokenizer, f"{token}_token_id") for name, token in names.items()}


def qwen2_5_vl():
    tokenizer = byte_tokenizer(**QWEN_TOKENS)
    config = tf.Qwen2_5_VLConfig(
        text_config=_language(tokenizer, rope_parameters=dict(ROPE)), vision_config=VISION, **_qwen_ids(tokenizer)
    )
    parts = tf.Qwen2VLImageProcessor(), tokenizer, tf.Qwen2VLVideoProcessor()
    return tf.Qwen2_5_VLForConditionalGeneration(config), tf.Qwen2_5_VLProcessor(*parts, chat_template=QWEN_CHAT)


def qwen3_vl():
    tokenizer = byte_tokenizer(**QWEN_TOKENS)
    config = tf.Qwen3VLConfig(
        text_config=_language(tokenizer, rope_parameters=dict(ROPE), head_dim=16),
        vision_config=VISION | {"deepstack_visual_indexes": [0]},
        **_qwen_ids(tokenizer),
    )
    parts = tf.Qwen2VLImageProcessor(patch_size=16), tokenizer, tf.Qwen3VLVideoProcessor()
    return tf.Qwen3VLForConditionalGeneration(config), tf.Qwen3VLProcessor(*parts, chat_template=QWEN_CHAT)


def _omni_parts(tokenizer, patch_size, seconds):
    pictures, videos = tf.Qwen2VLImageProcessor(patch_size=patch_size), tf.Qwen2VLVideoProcessor(patch_size=patch_size)
    return pictures, videos, tf.WhisperFeatureExtractor(feature_size=128, chunk_length=seconds), tokenizer, QWEN_CHAT


def qwen2_5_omni():
    """It hears 3 s, where the real one hears 300."""
    tokenizer = byte_tokenizer(**QWEN_TOKENS)
    thinker = {"text_config": _language(tokenizer, rope_parameters=dict(ROPE)), "vision_config": VISION}
    thinker |= {"audio_config": SOUND, **_qwen_ids(tokenizer, "audio")}
    network = tf.Qwen2_5OmniForConditionalGeneration(
        tf.Qwen2_5OmniConfig(thinker_config=thinker, enable_audio_output=False)
    )
    return network, tf.Qwen2_5OmniProcessor(*_omni_parts(tokenizer, 14, 3))


def qwen3_omni():
    """Its extractor's length is 3 s too, but its processor never cuts a sound."""
    tokenizer = byte_tokenizer(**QWEN_TOKENS)
    experts = {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 8}
    thinker = {
        "text_config": _language(tokenizer, rope_parameters=dict(ROPE), **experts),
        "vision_config": VISION | {"deepstack_visual_indexes": [0]},
        "audio_config": SOUND | {"downsample_hidden_size": 4},
        **_qwen_ids(tokenizer, "audio"),
    }
    config = tf.Qwen3OmniMoeConfig(
        thinker_config=thinker, enable_audio_output=False, im_end_token_id=tokenizer.im_end_token_id
    )
    return tf.Qwen3OmniMoeForConditionalGeneration(config), tf.Qwen3OmniMoeProcessor(*_omni_parts(tokenizer, 16, 3))


def gemma4(hears=True, **language):
    marks = {"image": "<|image|>", "boi": "<|image>", "eoi": "<image|>", "audio": "<|audio|>", "boa": "<|audio>"}
    marks |= {"eoa": "<audio|>", "video": "<|video|>", "soc": "<|channel>", "eoc": "<channel|>"}
    tokenizer = byte_tokenizer(**{f"{name}_token": mark for name, mark in marks.items()})
    per_layer = {"vocab_size_per_layer_input": len(tokenizer), "hidden_size_per_layer_input": 4}
    config = tf.Gemma4Config(
        text_config=_language(tokenizer, head_dim=16, global_head_dim=16, sliding_window=40, **per_layer, **language),
        vision_config=TEXT | {"num_key_value_heads": 2, "head_dim": 16, "position_embedding_size": 256},
        audio_config={"hidden_size": 32, "num_hidden_layers": 1, "output_proj_dims": 32} if hears else None,
        **{f"{kind}_token_id": getattr(tokenizer, f"{kind}_token_id") for kind in ("image", "video", "audio")},
    )
    parts = (
        tf.Gemma4AudioFeatureExtractor(),
        tf.Gemma4ImageProcessor(max_soft_tokens=70),
        tokenizer,
        tf.Gemma4VideoProcessor(),
    )
    chat = template(image="<|image|>", video="<|video|>", audio="<|audio|>")
    return tf.Gemma4ForConditionalGeneration(config), tf.Gemma4Processor(*parts, chat_template=chat)


def gemma4_deaf():
    return gemma4(hears=False)


def gemma4_two_way():
    """A picture's tokens attend to each other both ways, and the last layers share the keys of earlier ones."""
    layers = {"num_hidden_layers": 4, "layer_types": ["sliding_attention", "full_attention"] * 2}
    return gemma4(hears=False, use_bidirectional_attention="vision", num_kv_shared_layers=2, **layers)


def gemma3():
    tokenizer = byte_tokenizer(image_token="<image>", boi_token="<start_of_image>", eoi_token="<end_of_image>")
    layers = {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 20, "head_dim": 16}
    config = tf.Gemma3Config(
        text_config=_language(tokenizer, **layers),
        vision_config=TEXT | {"image_size": 56, "patch_size": 14},
        mm_tokens_per_image=16,
        image_token_index=tokenizer.image_token_id,
    )
    network = tf.Gemma3ForConditionalGeneration(config)
    torch.nn.init.normal_(network.model.multi_modal_projector.mm_input_projection_weight)  # it starts as zeros
    pictures, chat = tf.Gemma3ImageProcessor(size={"height": 56, "width": 56}), template(image="<start_of_image>")
    return network, tf.Gemma3Processor(pictures, tokenizer, chat_template=chat, image_seq_length=16)


def smolvlm():
    marks = {"image": "<image>", "fake_image": "<fake_token_around_image>", "global_image": "<global-img>"}
    tokenizer = byte_tokenizer(**{f"{name}_token": mark for name, mark in marks.items()})
    config = tf.SmolVLMConfig(
        vision_config=TEXT | {"image_size": 64, "patch_size": 8},
        text_config=_language(tokenizer, model_type="llama"),
        image_token_id=tokenizer.image_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    sizes = {"size": {"longest_edge": 64}, "max_image_size": {"longest_edge": 64}}
    parts = tf.SmolVLMImageProcessor(**sizes), tokenizer, tf.SmolVLMVideoProcessor(**sizes)
    return tf.SmolVLMForConditionalGeneration(config), tf.SmolVLMProcessor(*parts, 16, template(image="<image>"))


def qwen3_5():
    """A hybrid, whose first layer is recurrent."""
    tokenizer = byte_tokenizer(**QWEN_TOKENS)
    linear = {f"linear_{size}": 2 for size in ("num_key_heads", "num_value_heads")}
    linear |= {"layer_types": ["linear_attention", "full_attention"], "head_dim": 64}
    config = tf.Qwen3_5Config(
        text_config=_language(tokenizer, rope_parameters=dict(ROPE), **linear),
        vision_config=VISION,
        **_qwen_ids(tokenizer),
    )
    parts = tf.Qwen2VLImageProcessor(patch_size=16), tokenizer, tf.Qwen3VLVideoProcessor()
    return tf.Qwen3_5ForConditionalGeneration(config), tf.Qwen3VLProcessor(*parts, chat_template=QWEN_CHAT)


def llava():
    return tiny_models.llava(byte_tokenizer(image_token="<image>"))


def qwen2_vl():
    return tiny_models.qwen(byte_tokenizer(image_token="<image>"))


def mistral():
    """Every layer has a sliding window, and its settings put a penalty on repeating."""
    tokenizer = byte_tokenizer()
    tokenizer.chat_template = "{{ messages[0]['content'] }}"
    network = tf.MistralForCausalLM(tf.MistralConfig(**_language(tokenizer, sliding_window=12)))
    network.generation_config.repetition_penalty = 1.3
    return network, tokenizer


def t5():
    """An encoder-decoder."""
    tokenizer = byte_tokenizer()
    start = dict.fromkeys(("decoder_start_token_id", "pad_token_id"), tokenizer.pad_token_id)
    config = tf.T5Config(vocab_size=len(tokenizer), d_model=32, d_kv=16, d_ff=32, num_layers=1, num_heads=2, **start)
    return tf.T5ForConditionalGeneration(config), tokenizer


def internvl():
    marks = {"start_image": "<img>", "end_image": "</img>", "context_image": "<IMG_CONTEXT>", "video": "<video>"}
    tokenizer = byte_tokenizer(**{f"{name}_token": mark for name, mark in marks.items()})
    config = tf.InternVLConfig(
        vision_config=TEXT | {"image_size": 56},
        text_config=_language(tokenizer, model_type="qwen2"),
        image_token_id=tokenizer.context_image_token_id,
        image_seq_length=4,
    )
    size = {"height": 56, "width": 56}
    parts = tf.GotOcr2ImageProcessor(size=size), tokenizer, tf.InternVLVideoProcessor(size=size)
    chat = template(image="<IMG_CONTEXT>", video="<video>")
    return tf.InternVLForConditionalGeneration(config), tf.InternVLProcessor(*parts, 4, chat_template=chat)


def untuned():
    """A model with no chat template, and room for 64 tokens."""
    tokenizer = byte_tokenizer()
    return tf.LlamaForCausalLM(tf.LlamaConfig(**_language(tokenizer, max_position_embeddings=64))), tokenizer


def thinker():
    """Its template opens the thinking for it."""
    tokenizer = byte_tokenizer(open_token="<think>", close_token="</think>")
    tokenizer.chat_template = "{{ messages[0]['content'] }}{% if enable_thinking %}<think>\n{% endif %}"
    return tf.LlamaForCausalLM(tf.LlamaConfig(**_language(tokenizer))), tokenizer


def write(folder, family):
    tf.set_seed(0)
    for part in globals()[family]():
        part.save_pretrained(folder)
    torch.save({}, folder / "spk_dict.pt")  # Qwen2.5-Omni's voices
    return folder
