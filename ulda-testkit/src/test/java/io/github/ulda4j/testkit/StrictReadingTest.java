package io.github.ulda4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a correct server never sends must not get past the client. */
class StrictReadingTest {
  private static final Map<String, Object> BEGIN = Map.of("kind", "begin", "count", 1);
  private static final Map<String, Object> END = Map.of("kind", "end");
  private static final Map<String, Object> DELETED = append(Map.of("id", "5"));

  static Stream<List<Map<String, Object>>> brokenNotifications() {
    return Stream.of(
        List.of(DELETED, END),
        List.of(BEGIN, BEGIN),
        List.of(BEGIN, END),
        List.of(BEGIN, DELETED, DELETED, END),
        List.of(BEGIN, append(Map.of("id", "05")), END),
        List.of(BEGIN, append(Map.of("id", "5", "extra", 1)), END),
        List.of(BEGIN, part(1, 2)),
        List.of(BEGIN, part(1, 0), part(1, 0)),
        List.of(BEGIN, part(1, 0), part(9, 2)),
        List.of(BEGIN, part(1, 0), DELETED));
  }

  @ParameterizedTest
  @MethodSource("brokenNotifications")
  void aBrokenNotificationFailsTheTest(List<Map<String, Object>> frames) {
    assertThatExceptionOfType(AssertionError.class)
        .isThrownBy(receive(frames)::received)
        .withMessageStartingWith("the server broke the protocol");
  }

  @Test
  void theSameFramesInTheirRightOrderAreANotification() {
    assertThat(receive(List.of(BEGIN, part(1, 0), part(1, 2), END, BEGIN, DELETED, END)).received())
        .containsExactly(
            new Notification(List.of(new Entry(5, new byte[] {1}, new byte[4])), List.of(), true),
            new Notification(List.of(), List.of(5L), true));
  }

  static Stream<Map<String, Object>> brokenReplies() {
    return Stream.of(
        Map.of(),
        Map.of("ok", "true"),
        Map.of("ok", false, "error", "teapot"),
        Map.of("ok", false, "error", "conflict", "stack", "at Server.java"),
        Map.of("ok", true, "data", List.of(5)),
        Map.of("ok", true, "data", List.of("5"), "extra", 1));
  }

  @ParameterizedTest
  @MethodSource("brokenReplies")
  void aBrokenReplyFailsTheTest(Map<String, Object> body) {
    assertThatExceptionOfType(AssertionError.class)
        .isThrownBy(() -> Reply.of(new Object[] {Json.write(body)}).ids())
        .withMessageStartingWith("the server broke the protocol");
  }

  private static Inbox receive(List<Map<String, Object>> frames) {
    Inbox inbox = new Inbox();
    frames.forEach(frame -> inbox.accept("ulda:changed.part", Json.write(frame)));
    return inbox;
  }

  private static Map<String, Object> append(Map<String, Object> item) {
    return Map.of("kind", "append", "items", List.of(item));
  }

  private static Map<String, Object> part(int witness, int offset) {
    Map<String, Object> frame =
        Json.fields(new Entry(5, new byte[] {(byte) witness}, new byte[2]), "resourceId");
    frame.putAll(Map.of("kind", "part", "total", 4, "offset", offset));
    return frame;
  }
}
