package io.github.ulda4j.benchmarks;

/** An Engine.IO transport. */
interface Link {
  String PATH = "/socket.io/?EIO=4&transport=";

  /** Takes the frames that arrive. */
  interface Receiver {
    void onText(String text);

    void onBinary(byte[] bytes);
  }

  void text(String text);

  void binary(byte[] bytes, int offset, int length);

  void flush();

  void close();
}
