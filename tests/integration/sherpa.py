"""sherpa-onnx's speaker embeddings, to compare Timbre with."""

import numpy
import sherpa_onnx


class Extractor:
    def __init__(self, network):
        self.extractor = sherpa_onnx.SpeakerEmbeddingExtractor(
            sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(network), num_threads=1))

    def embed(self, samples, rate):
        """Samples are within -1 to 1. The embedding has unit length."""
        stream = self.extractor.create_stream()
        stream.accept_waveform(rate, samples)
        stream.input_finished()
        embedding = numpy.array(self.extractor.compute(stream))
        return embedding / numpy.linalg.norm(embedding)
