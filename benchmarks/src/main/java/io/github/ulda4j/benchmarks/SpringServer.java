package io.github.ulda4j.benchmarks;

import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;

/** The headline's host as a Spring Boot application, which gets its server from the starter. */
@SpringBootApplication
public class SpringServer {
  /**
   * Takes Spring Boot's usual arguments, such as {@code --spring.datasource.url}, and the kind of
   * {@code --observations}.
   */
  public static void main(String[] args) {
    new SpringApplicationBuilder(SpringServer.class)
        .properties(
            Map.of(
                "server.address",
                "127.0.0.1",
                "spring.datasource.hikari.maximum-pool-size",
                MountedServer.POOL_SIZE))
        .run(args);
  }

  @Bean
  @ConditionalOnProperty("observations")
  ObservationRegistry observationRegistry(@Value("${observations}") String kind) {
    return Observations.registry(kind);
  }

  @Bean
  ConnectionPolicy connectionPolicy() {
    return Plugins.userForEachConnection();
  }

  @Bean
  AccessPolicy accessPolicy() {
    return Plugins.IDLE_POLICY;
  }

  @Bean
  ProofVerifier proofVerifier() {
    return Plugins.IDLE_VERIFIER;
  }
}
