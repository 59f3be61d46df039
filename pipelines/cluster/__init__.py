"""Runs a graph on Flink, Dataflow or another of Beam's runners."""
