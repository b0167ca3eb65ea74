package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Usage;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The one amount of heap that every budget draws on. */
class MemoryTest {
  private static final long MEMORY = 128L * Rig.MIB;

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void theOtherLimitsFollowAFixedAmount() {
    UldaClient client = rig.with(builder -> builder.memory(MEMORY)).client();
    Map<Limit, Usage> usage = rig.server().usage();
    assertThat(usage.get(Limit.HEAP_BYTES).limit()).isEqualTo(MEMORY);
    assertThat(usage.get(Limit.SUBSCRIPTIONS).limit()).isEqualTo(MEMORY / 800);

    String token = client.call(Command.begin(Action.CREATE, 1)).token();
    Fragment first = new Fragment(Entry.creation(new byte[1], new byte[1]), MEMORY / 9, 0);

    Users.assertRefused(client, Command.part(token, first), ErrorCode.TOO_LARGE);
    rig.awaitLog("Limit.RECORD_BYTES");
  }

  @Test
  void aPayloadOnItsWayFromTheSpoolToStorageIsShownAsUsed() throws Exception {
    UldaClient client = rig.client();
    String token =
        client.stage(Action.UPDATE, List.of(rig.stored().advance(new byte[5 * Rig.MIB])));
    assertThat(rig.used(Limit.HEAP_BYTES)).isLessThan(Rig.MIB);

    Future<Reply> commit;
    try (FaultyStorage.Fault held = rig.storage.before(FaultyStorage.Call.APPLY).hold()) {
      commit = client.send(Command.commit(token));
      held.awaitHits(1);

      assertThat(rig.used(Limit.HEAP_BYTES)).isGreaterThan(5 * Rig.MIB);
    }
    assertThat(Rig.outcome(commit)).isEqualTo(Reply.OK);
  }

  @Test
  void aSecondServerTakesItsPartOfTheHeapAndGivesItBack() {
    long alone = subscriptions(rig.server());

    try (UldaServer second =
        UldaServer.builder().storage(new InMemoryStorage()).build().listen("127.0.0.1", 0)) {
      assertThat(subscriptions(rig.server())).isEqualTo(subscriptions(second)).isLessThan(alone);
    }

    assertThat(subscriptions(rig.server())).isGreaterThanOrEqualTo(alone);
  }

  @ParameterizedTest
  @ValueSource(longs = {256, 1L << 50})
  void anAmountThatCannotWorkIsRejected(long bytes) {
    assertThatThrownBy(() -> UldaServer.builder().memory(bytes))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("memory", "maximum heap", Long.toString(bytes));
  }

  private static long subscriptions(UldaServer server) {
    return server.usage().get(Limit.SUBSCRIPTIONS).limit();
  }
}
