"""Rewrites schema.json from the installed TensorFlow: python wasm/src/tensorflow/export_schema.py

The text format names every field, so reading it takes the whole schema of a SavedModel, not just a GraphDef's.
"""

import base64
import json
import pathlib

import tensorflow as tf
from google.protobuf import descriptor_pb2
from tensorflow.core.protobuf import saved_model_pb2, tensor_bundle_pb2

files = {}


def add_after_imports(file):
    if file.name in files:
        return
    for imported in file.dependencies:
        add_after_imports(imported)
    proto = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
    proto.ClearField("options")  # Package names for other languages.
    files[file.name] = proto


add_after_imports(saved_model_pb2.DESCRIPTOR)
add_after_imports(tensor_bundle_pb2.DESCRIPTOR)
descriptor_set = descriptor_pb2.FileDescriptorSet(file=files.values()).SerializeToString(deterministic=True)
schema = {"tensorflow": tf.__version__, "descriptorSet": base64.b64encode(descriptor_set).decode()}
pathlib.Path(__file__).with_name("schema.json").write_text(json.dumps(schema, indent=2) + "\n")
