// Watches a process that runs on our runtime, which does the recording itself.

class Watcher {
  constructor() {
    this.observer = new NativeFunction(bootRuntime(), 'pointer', ['pointer']);
    this.release = gateFunction('release', 'void', ['pointer']);
    this.imagesSent = new Set();
    this.ask('start');
  }

  report() {
    if (settings.wantsImages) this.sendNewImages();
    return this.ask('poll');
  }

  lastReport() {
    const text = this.report();
    this.ask('stop');
    return text;
  }

  sendNewImages() {
    const images = JSON.parse(this.ask('modules'));
    for (const image of images.filter((each) => !this.imagesSent.has(String(each)))) {
      const [origin, address, size] = image;
      try {
        sendImage(origin, ptr(address), size);
      } catch {
        // Its library was closed a moment ago.
      }
    }
    this.imagesSent = new Set(images.map(String));
  }

  ask(request) {
    const answer = this.observer(Memory.allocUtf8String(request));
    const text = answer.readUtf8String();
    this.release(answer);
    return text;
  }
}
