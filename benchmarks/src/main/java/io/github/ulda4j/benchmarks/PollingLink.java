package io.github.ulda4j.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** HTTP polling over two kept-alive sockets, as a browser does it. */
final class PollingLink implements Link {
  private static final Pattern SID = Pattern.compile("\"sid\":\"([^\"]+)\"");
  private static final Pattern LENGTH = Pattern.compile("(?i)content-length: *([0-9]+)");
  private static final String SEPARATOR = "\u001e";

  private final Receiver receiver;
  private final Pipe polls;
  private final Pipe posts;
  private final List<String> frames = new ArrayList<>();
  private String url = PATH + "polling";
  private boolean posting;
  private boolean closed;

  PollingLink(Loop loop, Endpoint server, Receiver receiver) {
    this.receiver = receiver;
    polls = new Pipe(loop, server, in -> response(in, this::polled));
    posts = new Pipe(loop, server, in -> response(in, ok -> posted()));
    request(polls, "GET", "");
  }

  @Override
  public void text(String text) {
    frames.add(text);
  }

  @Override
  public void binary(byte[] bytes, int offset, int length) {
    frames.add(
        "b"
            + Base64.getEncoder()
                .encodeToString(Arrays.copyOfRange(bytes, offset, offset + length)));
  }

  @Override
  public void flush() {
    if (!posting && !frames.isEmpty()) {
      posting = true;
      request(posts, "POST", String.join(SEPARATOR, frames));
      frames.clear();
    }
  }

  @Override
  public void close() {
    closed = true;
    polls.close();
    posts.close();
  }

  private void posted() {
    posting = false;
    flush();
  }

  private void polled(String body) {
    Matcher sid = SID.matcher(body);
    if (body.startsWith("0") && sid.find()) {
      url += "&sid=" + sid.group(1);
    }
    for (String frame : body.split(SEPARATOR, -1)) {
      if (frame.startsWith("b")) {
        receiver.onBinary(Base64.getDecoder().decode(frame.substring(1)));
      } else {
        receiver.onText(frame);
      }
    }
    if (!closed) {
      request(polls, "GET", "");
    }
  }

  private void request(Pipe pipe, String method, String body) {
    String head =
        method
            + " "
            + url
            + " HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: "
            + body.length()
            + "\r\n\r\n";
    pipe.send(head, ByteBuffer.wrap(body.getBytes(US_ASCII)));
  }

  private static void response(ByteBuffer in, Consumer<String> onBody) {
    String head = Pipe.httpHead(in);
    if (head == null) {
      return;
    }
    Matcher length = LENGTH.matcher(head);
    Client.check(head.startsWith("HTTP/1.1 200") && length.find(), head);
    int size = Integer.parseInt(length.group(1));
    if (in.remaining() >= head.length() + size) {
      byte[] body = new byte[size];
      in.position(in.position() + head.length()).get(body);
      onBody.accept(new String(body, US_ASCII));
    }
  }
}
