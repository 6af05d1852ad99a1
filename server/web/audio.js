// Audio for the API, from a file or the microphone: a body, and the parameters of its format.

const DECODING_RATE_HZ = 16000;

// Interleaves the channels as 16-bit samples.
function pack(channels, rate) {
  const body = new DataView(new ArrayBuffer(2 * channels.length * channels[0].length));
  channels.forEach((samples, channel) => samples.forEach((sample, i) => body.setInt16(
    2 * (i * channels.length + channel), 32767 * Math.max(-1, Math.min(1, sample)), true)));
  return { body, format: { encoding: "s16le", rate, channels: channels.length } };
}

async function decode(bytes) {
  const audio = await new OfflineAudioContext(1, 1, DECODING_RATE_HZ).decodeAudioData(bytes)
    .catch(() => {
      throw new Error("the browser cannot read this file as audio; the timbre command reads more");
    });
  return pack(Array.from({ length: audio.numberOfChannels }, (_, i) => audio.getChannelData(i)),
    audio.sampleRate);
}

// The daemon reads WAV itself, and the browser decodes the rest.
export async function readFile(file, channel) {
  const bytes = await file.arrayBuffer();
  const isWav = new TextDecoder().decode(bytes.slice(0, 4)) === "RIFF";
  const { body, format } = isWav ? { body: bytes, format: {} } : await decode(bytes);
  return { body, format: { ...format, channel } };
}

// The browser's own processing is turned off, since it changes a voice.
async function openMicrophone() {
  if (!navigator.mediaDevices) {
    throw new Error("a browser offers the microphone only over HTTPS, or on this machine");
  }
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  return navigator.mediaDevices.getUserMedia({ audio }).catch((failure) => {
    throw new Error(`the microphone cannot be opened: ${failure.message.toLowerCase()}`);
  });
}

// Records until finish(), and calls `onProgress(seconds, peak)` several times a second.
export async function record(onProgress) {
  const stream = await openMicrophone();
  const context = new AudioContext();
  await context.audioWorklet.addModule("recorder.js");
  const recorder = new AudioWorkletNode(context, "recorder",
    { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  const blocks = [];
  recorder.port.onmessage = ({ data }) => {
    blocks.push(data);
    onProgress(blocks.length * data.length / context.sampleRate, Math.min(1, Math.max(0, ...data)));
  };
  context.createMediaStreamSource(stream).connect(recorder);
  return {
    finish() {
      recorder.port.onmessage = null;
      stream.getTracks().forEach((track) => track.stop());
      context.close();
      return pack([blocks.flat()], context.sampleRate);
    },
  };
}
