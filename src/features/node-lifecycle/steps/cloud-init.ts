export interface AgentOptions {
  image: string;
  port: number;
  secretKey: string;
}

const ENV_FILE = '/etc/remnanode.env';
const METADATA_SERVICE = '169.254.169.254/32';

/** JSON is YAML, and commands are argument lists, so no value is parsed by YAML or by a shell. */
export function renderCloudInit({ image, port, secretKey }: AgentOptions): string {
  const config = {
    // The metadata service returns this document, and the node forwards its customers' requests.
    bootcmd: [['ip', 'route', 'replace', 'prohibit', METADATA_SERVICE]],
    package_update: true,
    packages: ['docker.io'],
    write_files: [
      { path: ENV_FILE, permissions: '0600', content: `NODE_PORT=${port}\nSECRET_KEY=${secretKey}\n` },
    ],
    runcmd: [
      ['systemctl', 'enable', '--now', 'docker'],
      [
        'docker',
        'run',
        '--detach',
        '--name=remnanode',
        '--restart=always',
        '--network=host',
        '--cap-add=NET_ADMIN',
        '--ulimit=nofile=1048576:1048576',
        '--log-driver=local',
        `--env-file=${ENV_FILE}`,
        image,
      ],
    ],
  };
  return `#cloud-config\n${JSON.stringify(config, null, 2)}\n`;
}
