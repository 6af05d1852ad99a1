// Runs on the browser's audio thread, and posts the microphone's samples to audio.js in blocks.

const BLOCK_SAMPLES = 8192;

registerProcessor("recorder", class extends AudioWorkletProcessor {
  constructor() {
    super();
    this.samples = [];
  }

  process([[channel = []]]) {
    this.samples.push(...channel);
    if (this.samples.length >= BLOCK_SAMPLES) {
      this.port.postMessage(this.samples.splice(0, BLOCK_SAMPLES));
    }
    return true;
  }
});
