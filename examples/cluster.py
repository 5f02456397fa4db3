"""Runs the GraphDef on standard input on two worker processes, and prints the named tensors. See cluster.mjs."""

import json
import multiprocessing
import os
import socket
import sys

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def work(addresses, task):
    import tensorflow as tf

    tf.distribute.Server({"worker": addresses}, job_name="worker", task_index=task).join()


def run(address, graph_bytes, fetches):
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default(), tf.Session(f"grpc://{address}", config=unoptimised(tf)) as session:
        tf.import_graph_def(tf.GraphDef.FromString(graph_bytes), name="")
        trace = tf.RunMetadata()
        values = session.run(fetches, options=tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), run_metadata=trace)
    devices = {node.node_name: each.device for each in trace.step_stats.dev_stats for node in each.node_stats}
    return [
        {"device": devices[fetch.split(":")[0]], "values": value.ravel().tolist()}
        for fetch, value in zip(fetches, values)
    ]


def unoptimised(tf):
    """Otherwise this graph of constants would be folded before any worker saw it."""
    config = tf.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    return config


if __name__ == "__main__":
    addresses = [free_address(), free_address()]
    spawner = multiprocessing.get_context("spawn")
    workers = [spawner.Process(target=work, args=(addresses, task)) for task in range(2)]
    for worker in workers:
        worker.start()
    try:
        print(json.dumps(run(addresses[0], sys.stdin.buffer.read(), sys.argv[1:])))
    finally:
        for worker in workers:
            worker.kill()
