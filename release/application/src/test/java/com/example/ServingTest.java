package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import io.github.ulda4j.examples.sqlite.SqliteStorage;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.net.URI;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Bean;

@SpringBootTest(
    webEnvironment = RANDOM_PORT,
    properties = {"server.address=127.0.0.1", "spring.datasource.url=jdbc:sqlite::memory:"})
class ServingTest {
  @TestConfiguration
  static class Storage {
    @Bean
    SqliteStorage storage() {
      return SqliteStorage.open(Path.of("target", "records"));
    }
  }

  @Test
  void aClientWritesAndReadsARecord(@LocalServerPort int port) {
    try (UldaClient client = UldaClient.builder(URI.create("http://127.0.0.1:" + port)).connect()) {
      OwnedRecord note = client.create(OwnedRecord.random());
      client.update(note.advance());

      assertThat(client.read(note.id())).containsExactly(note.current());
    }
  }
}
