import envPaths from 'env-paths';

export const USER_DIRECTORIES = envPaths('hq-mcp', { suffix: '' });
