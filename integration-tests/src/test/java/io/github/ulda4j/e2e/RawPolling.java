package io.github.ulda4j.e2e;

import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Queue;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** HTTP polling over two plain sockets, one for each direction. */
final class RawPolling extends RawClient {
  static final String SEPARATOR = "\u001e";

  final HttpSocket polls;
  final HttpSocket posts;

  /** What a client library adds to the query of each request. */
  String habit = "";

  private final int port;
  private final Queue<String> received = new ArrayDeque<>();
  private boolean posting;
  private boolean polling;

  RawPolling(int port) throws IOException {
    this.port = port;
    // Its polls show that it is alive, and a pong would block behind a POST that is paused.
    answersPings = false;
    polls = new HttpSocket(port);
    posts = new HttpSocket(port);
  }

  static String encode(Object... frames) {
    return Stream.of(frames)
        .map(
            frame ->
                frame instanceof byte[] binary
                    ? "b" + Base64.getEncoder().encodeToString(binary)
                    : (String) frame)
        .collect(Collectors.joining(SEPARATOR));
  }

  /** The part of a query that names this session. */
  String sid() {
    return handshake == null ? "" : "&sid=" + handshake.getString("sid");
  }

  String target() {
    return ENDPOINT + "polling" + sid() + habit;
  }

  @Override
  void send(Object... frames) throws IOException {
    String body = encode(frames);
    sendUnfinished(body, body.length());
  }

  @Override
  void sendUnfinished(String start, int claimedLength) throws IOException {
    post("Content-Length: " + claimedLength, start);
  }

  /** Starts a POST once the last one has been answered. */
  void post(String header, String body) throws IOException {
    if (posting) {
      postStatus();
    }
    posting = true;
    posts.write(HttpSocket.head("POST", target(), header) + body);
  }

  /** Waits for the answer to the last POST. */
  int postStatus() throws IOException {
    posting = false;
    return posts.response().status();
  }

  /** Sends a GET, unless one is out, without reading its response. */
  void poll() throws IOException {
    if (!polling) {
      polling = true;
      polls.write(HttpSocket.head("GET", target()));
    }
  }

  /** Returns the frames that are left of the last response, without polling again. */
  List<Object> takeReceived() throws IOException {
    List<Object> frames = new ArrayList<>();
    while (!received.isEmpty()) {
      frames.add(receive());
    }
    return frames;
  }

  @Override
  Object receive() throws IOException {
    if (received.isEmpty()) {
      poll();
      polling = false;
      try {
        HttpSocket.Response response = polls.response();
        received.addAll(
            List.of((response.status() == 200 ? response.body() : "1").split(SEPARATOR)));
      } catch (EOFException | SocketException dropped) {
        return null;
      }
    }
    String frame = received.remove();
    if (frame.startsWith("b")) {
      return Base64.getDecoder().decode(frame.substring(1));
    }
    return frame.equals("1") ? null : frame;
  }

  /** Says goodbye, because the end of its sockets tells the server nothing. */
  @Override
  public void close() throws IOException {
    try (polls;
        posts;
        HttpSocket goodbye = new HttpSocket(port)) {
      goodbye.write(HttpSocket.head("POST", target(), "Content-Length: 1") + "1").response();
    } catch (SocketException | EOFException stopped) {
      // The server has gone first.
    }
  }
}
