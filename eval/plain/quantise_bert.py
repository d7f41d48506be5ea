"""bert-base for tokens as ONNX Runtime's own tools prepare it: fused, then in int8. Arguments: FOLDER."""

import sys
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoModelForTokenClassification, AutoTokenizer

NAME, folder = "dslim/bert-base-NER", Path(sys.argv[1])
model = AutoModelForTokenClassification.from_pretrained(NAME, attn_implementation="eager").eval()
AutoTokenizer.from_pretrained(NAME).save_pretrained(folder)
model.config.save_pretrained(folder)
ids, axes = torch.tensor([[5, 6, 7], [5, 6, 0]]), {0: "batch", 1: "pieces"}
names, path = ["input_ids", "attention_mask"], str(folder / "fp32.onnx")
torch.onnx.export(
    model, (ids, (ids > 0).long()), path, input_names=names, dynamic_axes=dict.fromkeys(names, axes), dynamo=False
)
optimize_model(path, "bert", num_heads=12, hidden_size=768).save_model_to_file(path)
options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
quantize_dynamic(path, folder / "int8.onnx", weight_type=QuantType.QInt8, extra_options=options)
