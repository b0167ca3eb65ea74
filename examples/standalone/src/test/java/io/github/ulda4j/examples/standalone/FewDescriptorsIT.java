package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** One address takes what it can of a server whose process may open few files and sockets. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "it has no ulimit")
class FewDescriptorsIT {
  private static final int DESCRIPTORS = 256;

  private final ServerProcess server =
      ServerProcess.with("--memory").descriptors(DESCRIPTORS).start();
  private final List<Socket> sockets = new ArrayList<>();
  private final List<UldaClient> clients = new ArrayList<>();

  @AfterEach
  void stop() throws IOException {
    clients.forEach(UldaClient::abort);
    for (Socket socket : sockets) {
      socket.close();
    }
    server.close();
  }

  @Test
  void theServerPromisesOnlyTheConnectionsThatItCanHoldAndRefusesTheNext() throws IOException {
    int promised = promisedConnections();
    assertThat(promised).isBetween(DESCRIPTORS / 3, DESCRIPTORS * 3 / 4);

    for (int i = 0; i < promised * 99 / 100; i++) {
      RudeClient.webSocket(server.port(), sockets);
    }

    await().until(() -> server.get("/socket.io/?EIO=4&transport=polling").statusCode() == 503);
    assertThatItStillAnswers();
  }

  @Test
  void pollingClientsThatKeepTwoSocketsBusyEachLeaveSomeForOthers() throws IOException {
    for (int i = 0; i < DESCRIPTORS / 2; i++) {
      try {
        RudeClient client = RudeClient.polling(server.port(), sockets);
        client.poll();
        client.beginPost("4", 1000, 0);
      } catch (SocketException | EOFException closedToMakeWay) {
        assertThat(server.log()).contains("ulimit -n");
      }
    }

    assertThatItStillAnswers();
    assertThat(server.log()).contains("all the sockets that ulimit -n allows");
  }

  @Test
  void uploadsLeaveDescriptorsForSockets() {
    Entry firstByte = Entry.creation(new byte[1], new byte[1]);
    List<Reply> replies = new ArrayList<>();
    for (int i = 0; i < DESCRIPTORS / 2 - 8; i++) {
      UldaClient client = server.connect();
      clients.add(client);
      String token = client.call(Command.begin(Action.CREATE, 1)).token();
      replies.add(client.call(Command.part(token, new Fragment(firstByte, 5 << 20, 0))));
    }

    assertThat(replies).containsOnly(Reply.OK, Reply.refused(ErrorCode.TOO_LARGE));
    assertThatItStillAnswers();
    assertThat(server.log()).contains("raise ulimit -n");
  }

  private int promisedConnections() {
    return (int) server.metric("ulda_budget_limit{budget=\"connections\"");
  }

  private void assertThatItStillAnswers() {
    assertThat(server.get("/health").statusCode()).isEqualTo(200);
    assertThat(server.log()).doesNotContain("Too many open files");
  }
}
