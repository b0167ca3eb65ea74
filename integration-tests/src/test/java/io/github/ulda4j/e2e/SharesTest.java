package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One client cannot take all of a shared budget. */
class SharesTest {
  private static final String GREEDY = "192.0.2.1";
  private static final String MODEST = "192.0.2.2";

  @RegisterExtension final Rig rig = new Rig().with(builder -> builder.trustedProxies("127.0.0.1"));

  private final Users users = new Users(rig);

  @Test
  void connectionsThatTakeAllTheSubscriptionsTheyCanLeaveOthersRoomToCreate() throws Exception {
    rig.with(Limit.SUBSCRIPTIONS, 1280).with(Limit.CONNECTION_SUBSCRIPTIONS, 128);
    List<OwnedRecord> records = rig.storedMany(128);
    for (int i = 0; i < 11; i++) {
      RawClient greedy = from(GREEDY);
      for (OwnedRecord record : records) {
        greedy.call("read", List.of(record));
      }
    }
    rig.awaitLog("does not fit Limit.SUBSCRIPTIONS");
    assertThat(rig.used(Limit.SUBSCRIPTIONS)).isGreaterThanOrEqualTo(1280 / 8 * 7);

    from(MODEST).watch(records.subList(0, 16).toArray(OwnedRecord[]::new));
    assertThat(users.connect("ann").call(Users.create(1))).matches(Reply::isOk);
    RawClient neighbour = from(GREEDY);
    neighbour.watch(records.get(0));
    assertThat(neighbour.call("read", records.subList(0, 16)))
        .isEqualTo(Packets.refusal(TOO_LARGE));
  }

  @Test
  void aPrincipalHasOneShareFromAllItsAddresses() {
    rig.with(Limit.SUBSCRIPTIONS, 512);
    long[] ids = rig.storedMany(64).stream().mapToLong(OwnedRecord::id).toArray();
    for (int i = 0; i < 7; i++) {
      users.connect("greedy").read(ids);
    }
    UldaClient elsewhere =
        rig.clientBuilder().header("X-Forwarded-For", MODEST).auth("user", "greedy").connect();

    Users.assertRefused(elsewhere, Command.read(ids[0], ids[1]), TOO_LARGE);
    assertThat(users.connect("ann").read(ids[0], ids[1])).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {GREEDY, "2001:db8::%x"})
  void idleConnectionsFromOneAddressOrNetworkLockNobodyOut(String address) throws Exception {
    rig.with(Limit.CONNECTIONS, 100);
    List<RawClient> idle = fill(address::formatted);
    assertThat(idle).hasSize(99);

    from(MODEST).hello();
    assertThat(rig.closes()).isEmpty();
    from("2001:db8:0:1::1").hello();
    rig.awaitCloses(CloseReason.DISPLACED);
    assertThat(idle.get(98).rest()).isEmpty();
    idle.get(0).hello();
    assertThat(fill(address::formatted)).isEmpty();
  }

  @Test
  void twoGreedyAddressesEndWithHalfOfTheConnectionsEach() throws Exception {
    rig.with(Limit.CONNECTIONS, 40);
    assertThat(fill(i -> GREEDY)).hasSize(40);
    assertThat(fill(i -> MODEST)).hasSize(20);
    assertThat(fill(i -> GREEDY)).isEmpty();
  }

  @Test
  void manyAddressesBehindATrustedProxyHaveEveryConnection() throws Exception {
    rig.with(Limit.CONNECTIONS, 100);
    assertThat(fill(i -> "198.51.100." + i)).hasSize(100);
    assertThat(rig.closes()).isEmpty();
  }

  @Test
  void aModestClientGoesAheadOfTheCommandsThatAreHeldBack() throws Exception {
    rig.with(Limit.PENDING_COMMANDS, 16);
    OwnedRecord busy = rig.stored();
    List<RawClient> greedy = new ArrayList<>();
    try (Fault held = rig.storage.before(Call.READ).holdOnce()) {
      while (greedy.size() < 20) {
        greedy.add(from(GREEDY));
        greedy.get(greedy.size() - 1).send(Packets.command(0, "read", List.of(busy)));
      }
      rig.awaitUsed(Limit.PENDING_COMMANDS, 15);
      rig.awaitLog("Limit.PENDING_COMMANDS");

      assertThat(from(MODEST).call("update", List.of(rig.stored().advance())))
          .isEqualTo(RawClient.OK);
    }
    for (RawClient client : greedy) {
      assertThat(client.ack(0)).startsWith("{\"ok\":true");
    }
  }

  @Test
  void aFloodOfPacketsEvictsItsOwnAndNotAnOlderOneOfAnotherClient() throws Exception {
    rig.with(Limit.ASSEMBLY_BYTES, 100_000);
    RawClient modest = beginPacket(MODEST, 25_000);
    for (int i = 0; i < 3; i++) {
      beginPacket(GREEDY, 20_000);
    }
    from(GREEDY).send(Packets.announcing(2), new byte[20_000]);

    rig.awaitCloses(CloseReason.ASSEMBLY_EVICTED);
    modest.send(new byte[1]);
    assertThat(modest.ack(0)).isEqualTo(Packets.refusal(INVALID_REQUEST));
  }

  @Test
  void unreadOutputEvictsItsOwnClientAndHoldsNobodyElseBack() throws Exception {
    rig.with(Limit.OUTBOUND_BYTES, 1_000_000);
    RawClient modest = leaveUnread("ann", 100_000);
    for (int i = 0; i < 3; i++) {
      leaveUnread("greedy", 250_000);
    }

    assertThat(users.connect("bob").read(rig.stored(250_000).id())).hasSize(1);
    rig.awaitCloses(CloseReason.OUTPUT_EVICTED);
    assertThat(modest.ack(0)).startsWith("{\"ok\":true");
  }

  @OnBothTransports
  void aPrincipalsNextConnectionWaitsUntilAnotherHasEnded(Transport transport) throws Exception {
    rig.with(Limit.PRINCIPAL_CONNECTIONS, 2);
    UldaClient first = users.connect("ann");
    users.connect("ann");
    Future<?> third = rig.inBackground(() -> login(transport, "ann").hello());
    rig.awaitLog("Held back a connection: it waits for Limit.PRINCIPAL_CONNECTIONS");
    users.connect("bob").hello();
    assertThat(third).isNotDone();

    first.close();
    outcome(third);
  }

  @OnBothTransports
  void aPrincipalOverItsRateIsReadMoreSlowlyAndNeverRefused(Transport transport) throws Exception {
    rig.with(Limit.PRINCIPAL_COMMAND_RATE, 20);
    List<RawClient> connections = List.of(login(transport, "ann"), login(transport, "ann"));
    long start = System.nanoTime();
    for (RawClient connection : connections) {
      connection.send(Packets.commands(16, "hello", i -> Map.of()));
    }
    for (RawClient connection : connections) {
      for (int i = 0; i < 16; i++) {
        assertThat(connection.ack(i)).isEqualTo(RawClient.OK);
      }
    }
    // Of the 32, a second's worth is free, and so is the last of each connection.
    assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(500));
  }

  private RawWebSocket request(String address) throws IOException {
    return rig.requestWebSocket("", "X-Forwarded-For: " + address);
  }

  private RawClient from(String address) throws IOException {
    return connect(request(address));
  }

  private static RawClient connect(RawClient client) throws IOException {
    client.readHandshake();
    client.connect();
    return client;
  }

  /** Connects until the server refuses. */
  private List<RawClient> fill(IntFunction<String> address) throws IOException {
    List<RawClient> clients = new ArrayList<>();
    RawWebSocket next = request(address.apply(0));
    for (; next.response.status() != 503; next = request(address.apply(clients.size()))) {
      clients.add(connect(next));
    }
    return clients;
  }

  private RawClient login(Transport transport, String user) throws IOException {
    RawClient client = rig.open(transport);
    client.send("40{\"user\":\"" + user + "\"}");
    assertThat(client.next().header()).startsWith("40{\"sid\":");
    return client;
  }

  private RawClient beginPacket(String address, int bytes) throws IOException {
    RawClient client = from(address);
    long before = rig.used(Limit.ASSEMBLY_BYTES);
    client.send(Packets.announcing(2), new byte[bytes]);
    eventually(() -> assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isGreaterThan(before + bytes));
    return client;
  }

  private RawClient leaveUnread(String user, int bytes) throws IOException {
    RawClient client = login(Transport.POLLING, user);
    long before = rig.used(Limit.OUTBOUND_BYTES);
    client.send(Packets.command(0, "read", List.of(rig.stored(bytes))));
    eventually(() -> assertThat(rig.used(Limit.OUTBOUND_BYTES)).isGreaterThan(before + bytes / 2));
    return client;
  }
}
