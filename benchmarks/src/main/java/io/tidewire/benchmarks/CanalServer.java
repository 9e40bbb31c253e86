package io.tidewire.benchmarks;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.alibaba.otter.canal.connector.kafka.producer.CanalKafkaProducer;
import com.alibaba.otter.canal.instance.core.CanalMQConfig;
import com.alibaba.otter.canal.instance.manager.CanalInstanceWithManager;
import com.alibaba.otter.canal.instance.manager.model.Canal;
import com.alibaba.otter.canal.instance.manager.model.CanalParameter;
import com.alibaba.otter.canal.server.CanalMQStarter;
import com.alibaba.otter.canal.server.embedded.CanalServerWithEmbedded;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.slf4j.LoggerFactory;

/** Canal's embedded server with its Kafka producer, parallel parsing and large batches. It runs until it is killed. */
final class CanalServer {
    private CanalServer() {}

    /** The arguments are the source's port and root password, a binlog file and offset, the broker and the topic. */
    public static void main(String[] arguments) throws InterruptedException {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.WARN);
        CanalParameter parameters = new CanalParameter();
        parameters.setMetaMode(CanalParameter.MetaMode.MEMORY);
        parameters.setIndexMode(CanalParameter.IndexMode.MEMORY);
        parameters.setDbAddresses(
                List.of(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0]))));
        parameters.setDbUsername("root");
        parameters.setDbPassword(arguments[1]);
        parameters.setPositions(
                List.of("{\"journalName\":\"" + arguments[2] + "\",\"position\":" + arguments[3] + "}"));
        parameters.setSlaveId(1_000_002L);
        parameters.setDetectingEnable(false);
        Canal canal = new Canal();
        canal.setId(1L);
        canal.setName("bench");
        canal.setCanalParameter(parameters);
        CanalMQConfig topic = new CanalMQConfig();
        topic.setTopic(arguments[5]);
        topic.setPartition(0);
        CanalServerWithEmbedded server = CanalServerWithEmbedded.instance();
        server.setCanalInstanceGenerator(name -> new CanalInstanceWithManager(canal, "bench\\..*") {
            @Override
            public CanalMQConfig getMqConfig() {
                return topic;
            }
        });
        server.start();
        server.start("bench");

        Properties settings = new Properties();
        settings.putAll(Map.of(
                "kafka.bootstrap.servers",
                arguments[4],
                "kafka.acks",
                "all",
                "kafka.batch.size",
                "131072",
                "kafka.linger.ms",
                "1",
                "canal.mq.flatMessage",
                "true",
                "canal.mq.canalBatchSize",
                "2000",
                "canal.mq.canalGetTimeout",
                "100"));
        CanalKafkaProducer producer = new CanalKafkaProducer();
        producer.init(settings);
        new CanalMQStarter(producer).start("bench");
        Thread.currentThread().join();
    }
}
