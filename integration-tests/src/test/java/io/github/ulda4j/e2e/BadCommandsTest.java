package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.ErrorCode.NOT_FOUND;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BadCommandsTest extends OnEveryTransport {
  @Test
  void anIdMustBeACanonicalDecimalString() {
    UldaClient client = connect();

    for (Object id :
        Arrays.asList(
            "", "0", "01", "-1", "+1", " 1", "1.0", "\u0661", "9223372036854775808", 1, null)) {
      assertInvalid(client, "ulda:read", Collections.singletonList(id));
    }
    assertRefused(client, Command.read(ABSENT), NOT_FOUND);
  }

  @Test
  void aCommandNeedsAKnownNameAndOneBodyOfItsShape() {
    UldaClient client = connect();

    assertInvalid(client, "ulda:unknown", Map.of());
    assertInvalid(client, "resource:read", Map.of("id", "1"));
    assertInvalid(client, "disconnect", Map.of());
    assertInvalid(client, "ulda:hello");
    assertInvalid(client, "ulda:hello", Map.of(), Map.of());
    assertInvalid(client, "ulda:hello", (Object) null);
    assertInvalid(client, "ulda:hello", List.of());
    assertInvalid(client, "ulda:hello", Map.of("extra", 1));
    assertInvalid(client, "ulda:read", "1");
    assertInvalid(client, "ulda:read", List.of("1", "1"));
    for (String event : List.of("ulda:read", "ulda:create", "ulda:update", "ulda:delete")) {
      assertInvalid(client, event, List.of());
    }
    assertInvalid(client, "ulda:transfer", Map.of());
    assertInvalid(client, "ulda:transfer", Map.of("kind", "begin", "action", "read", "count", 1));
    assertInvalid(client, "ulda:transfer", Map.of("kind", "begin", "action", "update", "count", 0));
    assertInvalid(
        client, "ulda:transfer", Map.of("kind", "begin", "action", "update", "count", "1"));
    client.hello();
  }

  @Test
  void anEntryMustHaveExactlyTheFieldsOfItsCommand() {
    UldaClient client = connect();
    OwnedRecord record = client.create(OwnedRecord.random());
    Entry next = record.candidate();
    String id = Long.toString(record.id());
    String base64 = Base64.getEncoder().encodeToString(next.witness());
    Map<String, Object> nullPayload = new HashMap<>(Map.of("id", id, "witness", next.witness()));
    nullPayload.put("payload", null);

    assertInvalid(client, "ulda:create", List.of(next));
    assertInvalid(client, "ulda:create", List.of(Map.of("witness", next.witness())));
    assertInvalid(client, "ulda:create", List.of(Entry.creation(EMPTY, EMPTY)));
    assertInvalid(client, "ulda:create", List.of(Map.of("witness", base64, "payload", EMPTY)));
    assertInvalid(client, "ulda:update", List.of(record.deletion()));
    assertInvalid(client, "ulda:update", List.of(nullPayload));
    assertInvalid(client, "ulda:update", List.of(next, next));
    assertInvalid(
        client,
        "ulda:update",
        List.of(Map.of("id", id, "witness", next.witness(), "payload", EMPTY, "revision", 1)));
    assertInvalid(client, "ulda:delete", List.of(Map.of("id", id)));
    assertInvalid(client, "ulda:delete", List.of(nullPayload));
    assertInvalid(client, "ulda:delete", List.of(next));

    assertStored(client, List.of(record));
  }

  @Test
  void tooManyEntriesOrTooLongAWitnessIsTooLarge() {
    UldaClient client = connect();

    assertRefused(client, Command.read(LongStream.rangeClosed(1, 65).toArray()), TOO_LARGE);
    assertRefused(client, Command.create(List.of(Entry.creation(bytes(168), EMPTY))), TOO_LARGE);
  }

  @Test
  void aReplyThatWouldPassEightMebibytesIsTooLarge() {
    UldaClient client = connect();
    List<OwnedRecord> records =
        Stream.generate(() -> client.create(OwnedRecord.random(1_100_000))).limit(8).toList();

    assertRefused(client, Command.read(ids(records)), TOO_LARGE);
    assertStored(client, records.subList(0, 7));
  }

  @Test
  void aCommandThatAsksForNoReplyIsNotRun() {
    UldaClient client = connect();
    OwnedRecord record = client.create(OwnedRecord.random());

    client.emit(update(record.candidate()));

    assertStored(client, List.of(record));
  }

  private static void assertInvalid(UldaClient client, String event, Object... arguments) {
    assertThat(client.call(Command.raw(event, arguments)))
        .as("%s %s", event, Arrays.asList(arguments))
        .isEqualTo(Reply.refused(INVALID_REQUEST));
  }
}
