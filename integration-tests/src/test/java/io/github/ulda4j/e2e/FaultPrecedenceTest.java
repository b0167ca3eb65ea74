package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.ErrorCode.NOT_READY;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.testkit.Reply.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A command's shape is judged before its size, and both before the state of the server. */
class FaultPrecedenceTest {
  private static final byte[] BYTE = {1};
  private static final byte[] LONG_WITNESS = new byte[168];
  private static final Command MALFORMED = Command.raw("ulda:read", List.of());
  private static final Command OVERSIZED =
      Command.create(List.of(Entry.creation(LONG_WITNESS, BYTE)));

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aBadCommandDuringADrainGetsItsOwnError() throws Exception {
    UldaClient client = rig.client();
    Future<?> closed;
    try (Fault held = rig.storage.before(Call.READ).hold()) {
      client.send(Command.read(rig.stored().id()));
      held.awaitHits(1);
      closed = rig.inBackground(rig.server()::close);
      eventually(() -> assertThat(client.call(Command.hello())).isEqualTo(refused(NOT_READY)));

      assertThat(client.call(MALFORMED)).isEqualTo(refused(INVALID_REQUEST));
      assertThat(client.call(OVERSIZED)).isEqualTo(refused(TOO_LARGE));
    }
    outcome(closed);
  }

  @Test
  void aBadCommandAfterTheSessionsEndGetsItsOwnError() {
    UldaClient client = rig.client();
    client.closeSession();

    assertThat(client.call(MALFORMED)).isEqualTo(refused(INVALID_REQUEST));
    assertThat(client.call(OVERSIZED)).isEqualTo(refused(TOO_LARGE));
    assertThat(client.call(Command.hello())).isEqualTo(refused(NOT_READY));
  }

  @Test
  void anOversizedStepThatDoesNotSuitItsUploadIsInvalid() {
    Entry repeat = new Entry(1, LONG_WITNESS, BYTE);
    Entry next = new Entry(2, LONG_WITNESS, BYTE);
    Entry surplus = new Entry(3, BYTE, BYTE);
    Entry creation = Entry.creation(LONG_WITNESS, BYTE);

    assertEndsUpload(INVALID_REQUEST, token -> Command.append(token, List.of(creation)));
    assertEndsUpload(INVALID_REQUEST, token -> Command.append(token, List.of(repeat)));
    assertEndsUpload(INVALID_REQUEST, token -> Command.append(token, List.of(next, surplus)));
    assertEndsUpload(INVALID_REQUEST, token -> Command.part(token, new Fragment(creation, 2, 0)));
    assertEndsUpload(INVALID_REQUEST, token -> Command.part(token, new Fragment(next, 2, 1)));
    assertEndsUpload(TOO_LARGE, token -> Command.append(token, List.of(next)));
    assertEndsUpload(TOO_LARGE, token -> Command.part(token, new Fragment(next, 2, 0)));
  }

  @Test
  void anOversizedStepWithAWrongTokenIsInvalidAndLeavesTheUpload() {
    UldaClient client = rig.client();
    String token = client.call(Command.begin(Action.CREATE, 1)).token();

    assertThat(client.call(Command.append("wrong", List.of(Entry.creation(LONG_WITNESS, BYTE)))))
        .isEqualTo(refused(INVALID_REQUEST));
    assertThat(client.call(Command.cancel(token))).isEqualTo(Reply.OK);
  }

  @ParameterizedTest
  @ValueSource(strings = {"append", "part", "commit", "cancel"})
  void aStepWithTwoBodiesEndsItsUpload(String kind) {
    assertEndsUpload(
        INVALID_REQUEST,
        token -> Command.raw("ulda:transfer", Map.of("kind", kind, "token", token), Map.of()));
  }

  /** Takes the step in an update of two records, of which record 1 has arrived. */
  private void assertEndsUpload(ErrorCode error, Function<String, Command> step) {
    UldaClient client = rig.client();
    String token = client.call(Command.begin(Action.UPDATE, 2)).token();
    assertThat(client.call(Command.append(token, List.of(new Entry(1, BYTE, BYTE)))))
        .isEqualTo(Reply.OK);

    assertThat(client.call(step.apply(token))).isEqualTo(refused(error));
    assertThat(client.call(Command.cancel(token))).isEqualTo(refused(INVALID_REQUEST));
  }
}
